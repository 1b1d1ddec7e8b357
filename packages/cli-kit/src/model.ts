export { catalogueDefaults } from "./model/catalogue.ts";
export { openUpstream } from "./model/upstream.ts";
