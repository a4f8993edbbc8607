// Times workloads on dist/ and on chdb-wasm, prints Markdown, and fails if an answer differs.
// Arguments: chdb-wasm's folder, then the workloads. `cargo xtask bench` supplies both.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { basename, join } from 'node:path';
import process from 'node:process';
import { gzipSync } from 'node:zlib';
import { run, type Timing } from './contender';
import { smoothness, SMOOTHNESS_COLUMNS } from './smoothness';
import { readWorkload } from './workload';

const SITE = 'dist';
/** Threads need these. */
const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

const printRow = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);
const times = (ratio: number) => `${ratio.toFixed(1)}x`;
const megabytes = (bytes: number) => `${Math.round(bytes / 1e6)} MB`;

function printHead(title: string, ...columns: string[]) {
  console.log();
  printRow(title, ...columns);
  printRow('---', ...columns.map(() => '--:'));
}

function show(timing?: Timing): string {
  if (!timing) return 'not run';
  return 'error' in timing ? `fails: ${timing.error.split('\n')[0]?.slice(0, 160)}` : timing.milliseconds.toFixed(1);
}

function printDownload() {
  const files = readdirSync(SITE, { recursive: true, encoding: 'utf8' }).map((name) => join(SITE, name));
  const sizes = files.filter((file) => statSync(file).isFile()).map((file) => ({
    name: basename(file),
    kilobytes: gzipSync(readFileSync(file), { level: 9 }).length / 1000,
  }));
  printHead('Download', 'gzip KB');
  for (const { name, kilobytes } of sizes.sort((left, right) => right.kilobytes - left.kilobytes)) {
    printRow(name, kilobytes.toFixed(0));
  }
  printRow('all', sizes.reduce((sum, { kilobytes }) => sum + kilobytes, 0).toFixed(0));
}

/** Whether Partscope gave every answer, and the same one wherever chdb-wasm gave one too. */
async function compare(workload: string, peerFolder: string): Promise<boolean> {
  const steps = readWorkload(workload);
  const peer = await run({ folder: peerFolder, headers: ISOLATION }, steps);
  const own = await run({ folder: SITE }, steps);

  printHead(basename(workload), 'chdb-wasm ms', 'Partscope ms', 'speed-up');
  printRow('first answer', peer.firstAnswer.toFixed(0), own.firstAnswer.toFixed(0), times(peer.firstAnswer / own.firstAnswer));
  const ratios: number[] = [];
  let agrees = true;
  for (const [position, { name, sql }] of steps.entries()) {
    const [theirs, ours] = [peer.timings[position], own.timings[position]];
    let verdict = '';
    if (!ours || 'error' in ours || (theirs && 'answer' in theirs && theirs.answer !== ours.answer)) {
      [verdict, agrees] = ['WRONG', false];
    } else if (name && theirs && 'answer' in theirs) {
      const ratio = theirs.milliseconds / ours.milliseconds;
      ratios.push(ratio);
      verdict = times(ratio);
    }
    if (name || verdict || (theirs && 'error' in theirs)) printRow(name ?? sql.slice(0, 40), show(theirs), show(ours), verdict);
  }
  const mean = ratios.reduce((product, ratio) => product * ratio ** (1 / ratios.length), 1);
  printRow('geometric mean, worst step', '', '', `${times(mean)}, ${times(Math.min(...ratios))}`);
  printRow('peak memory', megabytes(peer.peakBytes), megabytes(own.peakBytes), '');
  return agrees;
}

const [peerFolder = '', ...workloads] = process.argv.slice(2);
console.log(`Load average at the start: ${loadavg()[0]?.toFixed(1)}`);
printDownload();
for (const workload of workloads) {
  if (!(await compare(workload, peerFolder))) process.exitCode = 1;
}
printHead('The page, ms', ...SMOOTHNESS_COLUMNS);
for await (const [name, figures] of smoothness(SITE)) printRow(name, ...figures.map((figure) => figure.toFixed(0)));
