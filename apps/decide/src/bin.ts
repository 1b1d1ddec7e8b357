#!/usr/bin/env node
import { launch } from "@fairlead/cli-kit/launch";

await launch(() => import("./index.ts"));
