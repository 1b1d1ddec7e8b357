export { toPiModel } from "./pi/apis.ts";
export { RequestRepairs } from "./pi/request-repairs.ts";
