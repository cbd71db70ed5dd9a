// Puts the site together from www/ and the bound wasm: `node scripts/site.mjs PARTS OUT [--single-file]`.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const [parts, out, option] = process.argv.slice(2);

/** @param {...string} paths */
const joined = (...paths) => paths.map((path) => readFileSync(path, "utf8")).join("\n");

/** @param {string} text */
const allowed = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const script = joined(join(parts, "page.js"), "www/start.js");
const style = joined(...["base", "layout", "table", "chart"].map((name) => `www/style/${name}.css`));

/** What `fetchAsset` can ask for. */
const assets = Object.entries({
  "page.wasm": readFileSync(join(parts, "page_bg.wasm")),
  "worker.wasm": readFileSync(join(parts, "worker_bg.wasm")),
  "worker.js": Buffer.from(joined(join(parts, "worker.js"), "www/start-worker.js")),
  "example.zip": readFileSync(join(parts, "example.zip")),
});

/**
 * The script and the style are always inline, and allowed by their hashes alone.
 * @param {(name: string, bytes: Buffer) => string} addressOf
 * @param {string} connect what the page may fetch
 */
function page(addressOf, connect) {
  if (/<\/script|<!--/i.test(script)) throw new Error("the script cannot be put inline");
  /** @type {Record<string, string>} */
  const slots = {
    policy: [
      "default-src 'none'",
      `script-src ${allowed(script)} 'wasm-unsafe-eval'`,
      `style-src ${allowed(style)}`,
      `connect-src ${connect}`,
      "worker-src blob:",
      "img-src data:",
      "base-uri 'none'",
      "form-action 'none'",
    ].join("; "),
    icon: `data:image/svg+xml;base64,${readFileSync("www/icon.svg").toString("base64")}`,
    head: [
      `<style>${style}</style>`,
      ...assets.map(([name, bytes]) => `<meta name="asset:${name}" content="${addressOf(name, bytes)}" />`),
    ].join("\n"),
    body: `<script>${script}</script>`,
  };
  return joined("www/index.html").replace(/{{(\w+)}}/g, (_, name) => slots[name]);
}

/**
 * Named by content, so that no cache can mix two releases.
 * @param {string} name
 * @param {Buffer} bytes
 */
function writeBeside(name, bytes) {
  const address = `assets/${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}-${name}`;
  writeFileSync(join(out, address), bytes);
  return address;
}

rmSync(join(out, "assets"), { recursive: true, force: true });
mkdirSync(join(out, "assets"), { recursive: true });
writeFileSync(join(out, "index.html"), page(writeBeside, "'self'"));
if (option === "--single-file") {
  const single = page((_, bytes) => `data:application/gzip;base64,${gzipSync(bytes).toString("base64")}`, "data:");
  writeFileSync(join(out, "abreast.html"), single);
}
