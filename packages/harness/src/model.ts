export { HarnessError, type HarnessErrorCode } from "./errors.ts";
export { type Endpoint, type EndpointOptions, refuseGateway, resolveEndpoint } from "./model/endpoint.ts";
export { type ModelOptions, type ResolvedModel, resolveModel } from "./model/resolve-model.ts";
export type { SettingLabels } from "./settings/schemas.ts";
export { checkAgent } from "./agent.ts";
