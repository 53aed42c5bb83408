// The console's pages start here.
import "./shell/no-eval.ts";
import "./styles/base.css";
import { createRoot } from "react-dom/client";
import { App } from "./shell/app.tsx";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
