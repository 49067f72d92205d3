import { describeTags } from './tags.js';

describe.each(['sentinel', 'cluster'])('on %s', describeTags);
