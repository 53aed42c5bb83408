import type { Study } from "@casebook/platform/lab";
import { availability } from "../labs/availability.ts";
import { signInWindow } from "../labs/sign-in-window.ts";
import { estimate } from "./estimate.ts";

export const study: Study = { estimate, labs: { availability, "sign-in-window": signInWindow } };
