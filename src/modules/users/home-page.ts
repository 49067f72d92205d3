import { definePage } from '../../common/aggregation/index.js';

/**
 * `GET /v1/me/home`, whose subject is the signed-in user's id. It is declared here, beneath every
 * module that adds a part to it.
 *
 * @example
 * @PagePart(homePage, 'drafts')
 * async draftsOf(userId: number): Promise<Article[]> { … }
 */
export const homePage = definePage<number>({ name: 'home' });
