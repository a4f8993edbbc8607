// Trunk's last step: bundles the glue and styles, optimises the wasm, and moves everything into a folder named after
// its contents. A page can then never run against a worker that the browser cached from another release.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import subsetFont from 'subset-font';

const site = process.env.TRUNK_STAGING_DIR;
const release = process.env.TRUNK_PROFILE === 'release';
const assets = join(site, 'assets');

/** Keeps the fonts' letters, and drops the ligatures, alternates and weights that the styles never ask for. */
const trimFonts = {
  name: 'trim-fonts',
  setup(bundler) {
    const letters = String.fromCodePoint(...Array(0x2300).keys());
    const options = { targetFormat: 'woff2', keepFeatures: ['kern', 'mark', 'tnum'], variationAxes: { wght: { min: 400, max: 700 } } };
    bundler.onLoad({ filter: /\.woff2$/ }, async ({ path }) => ({
      contents: await subsetFont(readFileSync(path), letters, options),
      loader: 'file',
    }));
  },
};

async function bundle() {
  const common = { bundle: true, minify: release, outdir: assets, target: 'es2022', logLevel: 'warning' };
  const bindings = join(assets, 'partscope-engine.js');
  const worker = await build({
    ...common,
    entryPoints: ['web/glue/worker.ts'],
    alias: { 'partscope-engine': bindings },
    define: { 'import.meta.url': 'location.href' },
    write: false,
  });
  rmSync(bindings);
  await build({ ...common, entryPoints: ['web/glue/boot.ts'], define: { WORKER_SOURCE: JSON.stringify(worker.outputFiles[0].text) } });
  await build({
    ...common,
    format: 'esm',
    entryPoints: {
      glue: 'web/glue/glue.ts',
      editor: 'web/glue/editor.ts',
      site: 'web/styles/site.css',
    },
    plugins: [trimFonts],
  });
}

function optimise(name, level) {
  const file = join(assets, name);
  const features = ['simd', 'bulk-memory', 'nontrapping-float-to-int', 'sign-ext', 'reference-types', 'multivalue'];
  // Functions with like names have like code, and gzip finds a repeat only if it is near.
  const order = '--reorder-functions-by-name';
  // A browser compiles a function whole at its first call, so inlining large ones would delay the first answer.
  const inlining = '--one-caller-inline-max-function-size=60';
  const options = [level, inlining, order, '--strip-debug', ...features.map((feature) => `--enable-${feature}`)];
  return promisify(execFile)(process.execPath, ['node_modules/binaryen/bin/wasm-opt', ...options, file, '-o', file]);
}

function seal() {
  const hash = createHash('sha256');
  for (const name of readdirSync(assets).sort()) hash.update(readFileSync(join(assets, name)));
  const folder = `assets-${hash.digest('hex').slice(0, 12)}`;
  renameSync(assets, join(site, folder));
  const index = join(site, 'index.html');
  writeFileSync(index, readFileSync(index, 'utf8').replaceAll('"assets/', `"${folder}/`));
}

const compiled = readdirSync(site).filter((name) => name.startsWith('partscope'));
mkdirSync(assets);
for (const name of compiled) renameSync(join(site, name), join(assets, name));
await bundle();
if (release) {
  await Promise.all([optimise('partscope-page_bg.wasm', '-Oz'), optimise('partscope-engine_bg.wasm', '-Os')]);
}
// For the page that is saved as one file.
writeFileSync(join(assets, 'files.json'), JSON.stringify(readdirSync(assets)));
seal();
