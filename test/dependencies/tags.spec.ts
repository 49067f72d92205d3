import { describeTags } from './tags.js';

describeTags('single');
