// Imports run one way: test → infra → services → platform → algorithms. Biome forbids cycles between files,
// and turbo between packages.
import { dirname, join } from "node:path";
import { parseSync, Visitor } from "oxc-parser";

const LAYERS = ["packages/algorithms/", "packages/platform", "services/", "infra", "test"];
/** All that an algorithm may import besides another algorithm: no I/O, no clock and no randomness. */
const PURE = /^node:(assert|buffer|util|zlib)(\/|$)/;
const IN_BROWSERS = /^services\/[^/]+\/src\/(api|client|path-rules)\.ts$|^packages\/platform\/src\/api\//;
const FOR_BROWSERS = /^(zod|@casebook\/\w+\/api)$/;

const layerOf = (path: string) => LAYERS.findIndex((layer) => path.startsWith(layer));
const packageOf = (path: string) =>
  /^(packages\/algorithms\/[^/]+|packages\/platform|services\/[^/]+|infra|test)/.exec(path)?.[0];

function importsOf(path: string, source: string): string[] {
  const found: string[] = [];
  const note = ({ source }: { source: object | null }) => {
    if (source && "value" in source && typeof source.value === "string") found.push(source.value);
  };
  const kinds = {
    ImportDeclaration: note,
    ImportExpression: note,
    ExportAllDeclaration: note,
    ExportNamedDeclaration: note,
    TSImportType: note,
  };
  new Visitor(kinds).visit(parseSync(path, source).program);
  return found;
}

/** `directories` maps the name of each workspace package to its directory. Returns the rules that the file breaks. */
export function violations(path: string, source: string, directories: Record<string, string>): string[] {
  const own = packageOf(path);
  if (!own) return [];
  const isTest = path.endsWith(".test.ts");
  const inBrowser = IN_BROWSERS.test(path) && !isTest;

  function faultOf(specifier: string): string | undefined {
    if (specifier.startsWith(".")) {
      const target = join(dirname(path), specifier);
      if (packageOf(target) !== own) return "reaches into another package";
      return inBrowser && !IN_BROWSERS.test(target) ? "is not safe for a browser" : undefined;
    }
    if (inBrowser && !FOR_BROWSERS.test(specifier)) return "is not safe for a browser";
    const [, name = "", subpath] = /^(@casebook\/[^/]+)(?:\/(.+))?$/.exec(specifier) ?? [];
    const target = directories[name];
    if (!target)
      return layerOf(path) === 0 && !isTest && !PURE.test(specifier) ? "is not for an algorithm" : undefined;
    if (layerOf(target) > layerOf(path)) return "runs against the layers";
    const crossesServices = [path, target].every((end) => end.startsWith("services/")) && target !== own;
    return crossesServices && subpath !== "api" && subpath !== "client"
      ? "is another service's inside"
      : undefined;
  }

  const faults = importsOf(path, source).flatMap((specifier) => {
    const fault = faultOf(specifier);
    return fault ? [`${path}: ${specifier} ${fault}`] : [];
  });
  for (const service of Object.values(directories).filter(
    (other) => other.startsWith("services/") && other !== own,
  )) {
    const schema = service.replace("services/", "");
    const table = new RegExp(`\\b(from|join|into|update)\\s+"?${schema}"?\\.|pgSchema\\("${schema}"`, "i");
    if (layerOf(path) <= 2 && table.test(source)) faults.push(`${path}: uses the tables of ${schema}`);
  }
  return faults;
}
