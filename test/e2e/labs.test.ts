import { STUDIES } from "@casebook/infra/studies";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { privateStack } from "./stack.ts";

test.each(Object.entries(STUDIES).filter(([, study]) => !study.partOf))(
  "the labs of %s run on servers of their own, and their counts hold",
  async (name, study) => {
    const { casebook } = await privateStack(afterTest);
    const nowhere = { DATABASE_URL: "postgres://127.0.0.1:1/none", REDIS_URL: "redis://127.0.0.1:1" };
    const results = JSON.parse((await casebook(["lab", name, "--quick", "--json"], nowhere)).stdout);
    expect(results.map((result) => result.name)).toEqual(
      Object.keys((await study.parts()).labs).map((lab) => `${name}/${lab}`),
    );
    for (const { arms, claims } of results) {
      expect(arms.length).toBeGreaterThan(1);
      expect(new Set(claims.filter((claim) => claim.kind === "count").map((claim) => claim.holds))).toEqual(
        new Set([true]),
      );
    }
  },
);
