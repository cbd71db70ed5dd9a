// Puts the site together from www/ and the bound wasm: `node scripts/site.mjs PARTS OUT [--single-file]`.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const [parts, out, option] = process.argv.slice(2);

/** @param {...string} paths */
const joined = (...paths) => paths.map((path) => readFileSync(path, "utf8")).join("\n");

/** @param {string} text */
const integrity = (text) => `sha256-${createHash("sha256").update(text).digest("base64")}`;

/** @param {string | Buffer} content */
const fingerprint = (content) => createHash("sha256").update(content).digest("hex").slice(0, 12);

const script = joined(join(parts, "page.js"), "www/shelf.js", "www/browser.js", "www/start.js");
const style = joined(...["base", "layout", "table", "chart", "share", "print"].map((name) => `www/style/${name}.css`));

/** What `fetchAsset` can ask for. */
const assets = Object.entries({
  "page.wasm": readFileSync(join(parts, "page_bg.wasm")),
  "worker.wasm": readFileSync(join(parts, "worker_bg.wasm")),
  "worker.js": Buffer.from(joined(join(parts, "worker.js"), "www/start-worker.js")),
  "example.zip": readFileSync(join(parts, "example.zip")),
});

/**
 * The script and the style are always inline, and allowed by their hashes alone.
 * @param {...string} rest
 */
const policy = (...rest) =>
  [
    "default-src 'none'",
    `script-src '${integrity(script)}' 'wasm-unsafe-eval'`,
    `style-src '${integrity(style)}'`,
    "base-uri 'none'",
    "form-action 'none'",
    ...rest,
  ].join("; ");

const singleFilePolicy = policy("connect-src data:", "worker-src blob:", "img-src data:");
// Other sites are for `#src=`, which asks the reader first.
const sitePolicy = policy(
  "connect-src 'self' https: http://localhost:* http://127.0.0.1:*",
  "worker-src 'self' blob:",
  "img-src 'self' data:",
  "manifest-src 'self'",
);

/**
 * @param {string} rules its content security policy
 * @param {Record<string, string>} addresses of the assets
 * @param {...string} links
 */
function page(rules, addresses, ...links) {
  if (/<\/script|<!--/i.test(script)) throw new Error("the script cannot be put inline");
  // src/export/page.rs fills the report's slot.
  const named = Object.entries({ ...addresses, "report.abreast": "" });
  /** @type {Record<string, string>} */
  const slots = {
    policy: rules,
    icon: `data:image/svg+xml;base64,${readFileSync("www/icon.svg").toString("base64")}`,
    head: [
      ...links,
      `<style>${style}</style>`,
      `<meta name="single-file-policy" content="${singleFilePolicy}" />`,
      ...named.map(([name, address]) => `<meta name="asset:${name}" content="${address}" />`),
    ].join("\n"),
    body: `<script>${script}</script>`,
  };
  return joined("www/index.html").replace(/{{(\w+)}}/g, (_, name) => slots[name]);
}

/** @param {(name: string, bytes: Buffer) => string} addressOf */
const placeAssets = (addressOf) => Object.fromEntries(assets.map(([name, bytes]) => [name, addressOf(name, bytes)]));

/**
 * Named by content, so that no cache can mix two releases.
 * @param {string} name
 * @param {string | Buffer} content
 */
function writeBeside(name, content) {
  const address = `assets/${fingerprint(content)}-${name}`;
  writeFileSync(join(out, address), content);
  return address;
}

function writeSite() {
  const icons = [192, 512].map((size) => ({
    src: writeBeside(`icon-${size}.png`, readFileSync(`www/icon-${size}.png`)),
    sizes: `${size}x${size}`,
    type: "image/png",
    purpose: "any maskable",
  }));
  // The manifest keeps its address, since that is where an installed app looks for its updates.
  const manifest = { name: "abreast", start_url: "./", display: "standalone", background_color: "#f6f7f9", icons };
  writeFileSync(join(out, "manifest.json"), JSON.stringify(manifest));

  const addresses = placeAssets(writeBeside);
  const links = ['<link rel="manifest" href="manifest.json" />', `<link rel="apple-touch-icon" href="${icons[0].src}" />`];
  const index = page(sitePolicy, addresses, ...links);
  writeFileSync(join(out, "index.html"), index);

  const { "example.zip": example, ...code } = addresses;
  const files = [...Object.values(code), ...icons.map((icon) => icon.src), "manifest.json"];
  const release = JSON.stringify({ name: fingerprint(index), page: integrity(index), files, example });
  writeFileSync(join(out, "service-worker.js"), `const release = ${release};\n${joined("www/service-worker.js")}`);
}

rmSync(join(out, "assets"), { recursive: true, force: true });
mkdirSync(join(out, "assets"), { recursive: true });
writeSite();
if (option === "--single-file") {
  const addresses = placeAssets((_, bytes) => `data:application/gzip;base64,${gzipSync(bytes).toString("base64")}`);
  writeFileSync(join(out, "abreast.html"), page(singleFilePolicy, addresses));
}
