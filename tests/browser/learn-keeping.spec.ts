// What a learner types in a lesson is never lost.
import { expect, format, Partscope, test } from './partscope';

const MINE = "INSERT INTO orders VALUES (9, 'mine', '2026-08-09')";

const expectMineRan = (partscope: Partscope) => partscope.expectRows(partscope.part('202608_2_2_1').locator('.row'), ['9 mine 2026-08-09']);

async function reopen({ page }: Partscope, title: string) {
  const summary = page.locator('details:not([open]) > summary', { hasText: 'Earlier edits' });
  if (await summary.count()) await summary.click();
  await page.locator('.drafts').getByRole('button', { name: title }).click();
}

test('edits survive a reload, other steps, other lessons and a closed tab, whether or not they ran', async ({ partscope, page, context }) => {
  await partscope.open();
  await partscope.submit(MINE);
  await expectMineRan(partscope);
  await page.reload();
  await expectMineRan(partscope);
  await partscope.press('Next');
  await expect(partscope.editor).toContainText('FINAL');
  await partscope.editor.fill('-- half a thought');
  await partscope.open('#learn/parts/1');
  await expect(partscope.editor).not.toContainText('half');
  await partscope.open('#learn/duplicates/2');
  await expect(partscope.editor).toHaveText('-- half a thought');
  await partscope.editor.press('ControlOrMeta+End');
  await partscope.editor.press('!');
  await page.close();

  const next = new Partscope(await context.newPage(), partscope.url);
  await next.open();
  await expect(next.editor).toHaveText('-- half a thought!');
  await expectMineRan(next);
});

test('a link, a fresh start and the solution leave the earlier edits to be reopened', async ({ partscope, page }) => {
  await partscope.open('#learn/duplicates/6');
  await partscope.editor.fill('-- my attempt');
  await page.getByText('A solution', { exact: true }).click();
  await partscope.press('Run this solution');
  await expect(page.locator('.verdict')).toContainText('Solved');
  await reopen(partscope, 'my attempt');
  await expect(partscope.editor).toHaveText('-- my attempt');

  await partscope.open(format('learn-link-1.txt'));
  await expectMineRan(partscope);
  await partscope.press('Start the lesson again');
  await partscope.expectParts(['202608_1_1_1']);
  await page.reload();
  await expect(partscope.editor).toContainText("'paid'");
  await reopen(partscope, 'my attempt');
  await expect(partscope.editor).toHaveText('-- my attempt');
  await partscope.expectAccessible();
});

test('two tabs on one step keep their own edits', async ({ partscope, page, context }) => {
  await partscope.open();
  await partscope.editor.fill('-- first');
  const other = new Partscope(await context.newPage(), partscope.url);
  await other.open();
  await expect(other.editor).toHaveText('-- first');
  await other.editor.fill('-- second');
  await expect.poll(() => page.evaluate(() => Object.keys(localStorage).filter((key) => key.includes('.lesson.')).length)).toBe(2);
  await Promise.all([page.reload(), other.page.reload()]);
  await expect(partscope.editor).toHaveText('-- first');
  await expect(other.editor).toHaveText('-- second');
});

test('edits of the first format open', async ({ partscope }) => {
  await partscope.store('partscope.lesson.duplicates.draft.1', format('lesson-draft-1.json'));
  await partscope.open();
  await expectMineRan(partscope);
});

test('an edit that is too slow to reopen can be stopped, and leaves a way on', async ({ partscope, page }) => {
  const endless = 'SELECT max(cityHash64(toString(number))) FROM numbers(900000000)';
  await partscope.store('partscope.lesson.duplicates.draft.1', format('lesson-draft-1.json').replaceAll(MINE, endless));
  await page.goto(partscope.url);
  await partscope.press('Stop');
  await page.getByRole('button', { name: 'Why is my duplicate still there?' }).click();
  await expect(partscope.editor).toHaveText(endless);
});
