export { CERTIFICATE_VARIABLES, cleanEnvironment, DEFAULT_PATH, withVariables } from "./children/environment.ts";
export { type GroupLaunch, type ProcessGroup, startGroup } from "./children/group.ts";
export { startWatchdog, type Watchdog } from "./children/watchdog.ts";
