// The Read tab: the study's own README.
import type { Study } from "../../src/api.ts";
import { Document } from "./document.tsx";

export default function CaseStudy({ study }: { study: Study }) {
  return <Document path={study.readme} />;
}
