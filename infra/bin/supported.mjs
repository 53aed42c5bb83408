// Ends with a clear message where Casebook cannot run.
const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Node ${process.versions.node} is too old: install Node 20.19 or later.`);
  process.exit(1);
}
if (process.platform === "win32") {
  console.error("Casebook does not run on Windows itself: use WSL2, or docker compose up.");
  process.exit(1);
}
