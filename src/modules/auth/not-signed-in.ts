import { Problem } from '../../common/http/index.js';

export function notSignedIn(): Problem {
  return new Problem(401, 'unauthorized', 'Sign in, and send the token as Authorization: Bearer.');
}
