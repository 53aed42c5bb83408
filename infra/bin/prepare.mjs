// Builds all that a package or an image holds. npm runs it before it packs, and when it installs from git.
import "./supported.mjs";
import { existsSync } from "node:fs";
import { installDependencies, noteInstalled } from "./install.mjs";
import { build } from "./sources.mjs";

const root = new URL("../../", import.meta.url);
// npm has just installed the build tools, unless this is a fresh clone being packed or a global install.
const isInstalling = ["install", "ci"].includes(process.env.npm_command ?? "");
if (isInstalling && existsSync(new URL("node_modules/vite", root))) noteInstalled(root);
installDependencies(root);
if (!build(["--all"], ["ignore", 2, 2])) process.exit(1);
