export { openUpstream } from "./model/upstream.ts";
