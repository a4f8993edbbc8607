// The Share menu: links, pictures of the stage, and the page as one file.
import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { expect, format, type Partscope, test } from './partscope';

const MARKUP = '</text><script>alert(1)</script>&';
const SESSION = `CREATE TABLE t (s String) ENGINE = MergeTree ORDER BY s; INSERT INTO t VALUES ('<b>&é'), ('\\x01'), ('${MARKUP}')`;
const LESSON = `---
partscope: 1
---

# Our own </script> table

What we store.

## Two rows

\`\`\`sql setup
CREATE TABLE ours (n UInt8) ENGINE = MergeTree ORDER BY n;
\`\`\`

Insert them.

\`\`\`sql
INSERT INTO ours VALUES (7), (8);
\`\`\`

There they are.
`;

async function save({ page }: Partscope, button: string): Promise<string> {
  if (!(await page.locator('#share').isVisible())) await page.getByRole('button', { name: 'Share' }).click();
  const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name: button }).click()]);
  const path = test.info().outputPath(`${Date.now()}-${file.suggestedFilename()}`);
  await file.saveAs(path);
  return path;
}

/** As someone else would: with nothing stored. */
async function visit({ page }: Partscope, address: string) {
  await page.evaluate(() => [localStorage, sessionStorage].forEach((storage) => storage.clear()));
  await page.goto('about:blank');
  await page.goto(address);
}

async function openOwnLesson(partscope: Partscope) {
  await partscope.open();
  await partscope.press('All lessons');
  await partscope.page.getByLabel('Open a lesson file').setInputFiles({ name: 'ours.md', mimeType: 'text/markdown', buffer: Buffer.from(LESSON) });
  await expect(partscope.page.getByRole('heading', { name: 'Two rows' })).toBeVisible();
}

test('a link opens the step as it was, with its edits', async ({ partscope }) => {
  await partscope.open();
  expect(await partscope.shared('Link')).toBe(`${partscope.url}#learn/duplicates/1`);
  await partscope.submit("INSERT INTO orders VALUES (9, 'mine', '2026-08-09')");
  await partscope.expectParts(['202608_1_1_1', '202608_2_2_1']);
  await visit(partscope, await partscope.shared('Link'));
  await partscope.expectRows(partscope.part('202608_2_2_1').locator('.row'), ['9 mine 2026-08-09']);
  await partscope.press('Share');
  await partscope.expectAccessible();
});

test('the link follows the mode', async ({ partscope }) => {
  await partscope.open();
  await partscope.press('Sandbox');
  expect(await partscope.shared('Link')).toContain('#sandbox=');
  await partscope.press('Learn');
  expect(await partscope.shared('Link')).toContain('#learn/');
});

test('a link carries a lesson of your own, and a cut link says so', async ({ partscope, page }) => {
  await openOwnLesson(partscope);
  const link = await partscope.shared('Link');
  await visit(partscope, link);
  await expect(page.getByRole('heading', { name: 'Two rows' })).toBeVisible();
  await visit(partscope, link.slice(0, -20));
  await expect(page.getByRole('alert')).toContainText('cut short or damaged');
});

test('a link of the first format carries its lesson', async ({ partscope }) => {
  await partscope.open(format('learn-file-link-1.txt'));
  await partscope.expectRows(partscope.stage.locator('.row'), ['7', '8']);
});

test('the stage is saved as plain SVG, in which values stay text, and as PNG', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run(SESSION);
  await partscope.expectParts(['all_1_1_0']);
  const [svg, png] = [await save(partscope, 'SVG'), await readFile(await save(partscope, 'PNG'))];
  expect(png.subarray(1, 4).toString()).toBe('PNG');

  await page.goto(pathToFileURL(svg).href);
  await expect(page.locator('parsererror, script, foreignObject, b')).toHaveCount(0);
  expect(await page.locator('text').allTextContents()).toEqual(expect.arrayContaining(['all_1_1_0', '<b>&é', expect.stringContaining('</text><script>')]));
  expect(png.readUInt32BE(16)).toBe(2 * Number(await page.locator('svg').getAttribute('width')));
});

test('the offline file presents a lesson of your own from disk', async ({ partscope, page, context }) => {
  await openOwnLesson(partscope);
  await partscope.press('Present');
  const file = await save(partscope, 'Offline HTML');
  await context.setOffline(true);
  await visit(partscope, pathToFileURL(file).href);
  await expect(page.getByRole('heading', { name: 'Our own </script> table' })).toBeVisible();
  await page.keyboard.press('PageDown');
  await expect(page.getByRole('group', { name: 'Slide' })).toContainText('INSERT INTO ours');
  await page.keyboard.press('PageDown');
  await partscope.expectRows(partscope.stage.locator('.row'), ['7', '8']);
  await expect.poll(() => page.evaluate(() => [...document.fonts].map((font) => font.status))).toEqual(['loaded', 'loaded']);
  expect(await readFile(await save(partscope, 'SVG'), 'utf8')).toContain('all_1_1_0');
});

test('the offline file carries a session, and saves itself again', async ({ partscope, context }) => {
  test.slow();
  await partscope.openSandbox();
  await partscope.run(SESSION);
  await partscope.expectParts(['all_1_1_0']);
  const first = await save(partscope, 'Offline HTML');
  await context.setOffline(true);
  await visit(partscope, pathToFileURL(first).href);
  await partscope.expectParts(['all_1_1_0']);
  expect(await partscope.run("SELECT s FROM t WHERE s LIKE '%script%'")).toBe(`${MARKUP}\n`);
  await partscope.submit("INSERT INTO t VALUES ('later')");
  await partscope.expectParts(['all_1_1_0', 'all_2_2_0']);
  await visit(partscope, pathToFileURL(await save(partscope, 'Offline HTML')).href);
  await partscope.expectParts(['all_1_1_0', 'all_2_2_0']);
  expect(await partscope.run('SELECT count() FROM t')).toBe('4\n');
});
