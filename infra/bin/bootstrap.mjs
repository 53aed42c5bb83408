// Makes a fresh clone ready to run: checks Node, and installs the dependencies.
import "./supported.mjs";
import { installDependencies } from "./install.mjs";

installDependencies(new URL("../../", import.meta.url));
