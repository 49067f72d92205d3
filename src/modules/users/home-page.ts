import { definePage } from '../../common/aggregation/index.js';

/**
 * The page behind `GET /v1/me/home`. Each part receives the signed-in user's id. The page is
 * declared in the users module so that every module that adds a part can import it.
 *
 * @example
 * @PagePart(homePage, 'drafts')
 * async draftsOf(userId: number): Promise<Article[]> { … }
 */
export const homePage = definePage<number>({ name: 'home' });
