import { createRemoteJWKSet, jwtVerify } from 'jose';
import { HostError } from '../host-error.js';
import type { VerifyToken } from './binders.js';

export interface JwksIdentityOptions {
  readonly jwksUrl: string | URL;
  readonly issuer: string;
  readonly audience: string;
}

/**
 * Makes a `verify` function for `verifiedThreads` that checks a JWT against the public keys of an identity provider. The
 * token's `sub` claim is the user's id.
 */
export function jwksIdentity({ jwksUrl, issuer, audience }: JwksIdentityOptions): VerifyToken {
  if (!issuer || !audience)
    throw new TypeError('jwksIdentity needs an `issuer` and an `audience` to check tokens against.');
  const keys = createRemoteJWKSet(new URL(jwksUrl));
  return async (token) => {
    try {
      const { payload } = await jwtVerify(token, keys, { issuer, audience, requiredClaims: ['exp', 'sub'] });
      return { userId: payload.sub ?? '' };
    } catch (cause) {
      const { code = '', claim } = cause as { code?: string; claim?: string };
      // Only a token with a good signature gets as far as its claims.
      if (claim) {
        throw new HostError('ERR_UNAUTHENTICATED', `The bearer token's "${claim}" claim was not accepted.`, { cause });
      }
      // If the keys cannot be fetched the fault is the host's, and a 401 would sign people out.
      const isTokenFault = /^ERR_(JWT|JWS|JOSE_(ALG|NOT)|JWKS_(NO|MULTIPLE))_/.test(code);
      throw isTokenFault ? cause : new HostError('ERR_INTERNAL', 'The host failed.', { cause });
    }
  };
}
