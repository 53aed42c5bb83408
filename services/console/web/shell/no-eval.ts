// zod would try `eval`, which the content security policy refuses. It must be told before any schema is made.
import { z } from "zod";

z.config({ jitless: true });
