export { credentialOf, Identity, offersKey } from "./identity.ts";
export { type ApiKey, deleteKey, issueKey, keysOf } from "./keys.ts";
export { normalizeUrl } from "./paths.ts";
export { Patterns } from "./patterns.ts";
export { revoke } from "./revocations.ts";
export { type Caller, operatorToken, signToken } from "./tokens.ts";
export { enrol, type User, Users } from "./users.ts";
