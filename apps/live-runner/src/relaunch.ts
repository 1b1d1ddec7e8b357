// A bundle of its own, so that a supported Node never parses it.
export { relaunch } from "@fairlead/launcher/relaunch";
