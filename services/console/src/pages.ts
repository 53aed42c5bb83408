// Serves the built app. Every path that is not a file is one of its pages. The policy lets a page run only these
// scripts and talk only to this origin, so text that did slip through as markup could do nothing.
import compression from "compression";
import express, { type Router } from "express";
import { BUILT } from "./built.ts";

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export const pages = (): Router =>
  express
    .Router()
    .use(compression(), (_req, res, next) => {
      res.set(HEADERS);
      next();
    })
    // An asset's name holds the hash of its content.
    .use("/assets", express.static(`${BUILT}assets`, { immutable: true, maxAge: "1y", redirect: false }))
    .get(/^\/(?!api\/|assets\/)/, (_req, res) => res.sendFile("index.html", { root: BUILT }));
