import * as fc from "fast-check";

// Property tests are repeatable; set FAIRLEAD_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.FAIRLEAD_SEED ?? 1) });
