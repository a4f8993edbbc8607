// What was typed is never lost: drafts and share links.
import { format, packed } from './partscope';
import { expect, Review, test } from './review-page';

const FIRST_LINK = format('review-link-1.txt');
const FIRST_DRAFT = format('review-draft-1.json');

test('the form survives a reload, even right after a keystroke', async ({ review, page }) => {
  await review.fill({ Patch: 'id = {id}', Rollback: 'half a thought' });
  await page.reload();
  await expect(review.field('Patch')).toHaveText('id = {id}');
  await expect(review.field('Rollback')).toHaveText('half a thought');
});

test('the last keystroke is stored before the tab has a chance to close', async ({ review, page }) => {
  await review.field('Patch').focus();
  const stored = await page.evaluate(async () => {
    document.execCommand('insertText', false, 'last');
    await new Promise(requestAnimationFrame);
    return Object.values(localStorage).join();
  });
  expect(stored).toContain('"patch":"last"');
});

test('two tabs do not overwrite each other', async ({ review, page, context }) => {
  await review.fill({ Patch: 'first' });
  await page.reload();
  const other = new Review(await context.newPage(), review.url);
  await other.open();
  await expect(other.field('Patch')).toHaveText('first');
  await other.fill({ Patch: 'second tab' });
  await other.page.reload();
  await review.fill({ Patch: 'first tab' });
  await page.reload();
  await other.page.reload();
  await expect(review.field('Patch')).toHaveText('first tab');
  await expect(other.field('Patch')).toHaveText('second tab');
});

test('full storage is reported, and what it refused outlasts an example', async ({ review, page }) => {
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException('full', 'QuotaExceededError');
    };
  });
  await review.fill({ Rollback: '-- to do' });
  await expect(page.getByRole('alert')).toContainText('storage is full or blocked');
  await review.press('Example');
  await review.unfold('Earlier reviews');
  await review.form.getByRole('button', { name: 'Untitled' }).click();
  await expect(review.field('Rollback')).toHaveText('-- to do');
});

test('a link says when it holds pasted rows, and there is one without', async ({ review }) => {
  await review.press('Example');
  await review.press('Share link');
  await expect(review.report).toContainText('It holds every row that you pasted');
  const [whole, bare] = [await review.link('Link with the pasted rows'), await review.link('Link without the pasted rows')];
  await review.page.goto(bare);
  await expect(review.section('Which rows')).toContainText('made up');
  await review.page.goto(whole);
  await review.expectRegions(['2 Hit by mistake', '1 Missed', '7 Hit as intended', '6 Left alone']);
});

test('a link of the first format opens, and a draft of the first format is kept', async ({ review, page }) => {
  await page.evaluate((draft) => localStorage.setItem('partscope.review.draft.1', draft), FIRST_DRAFT);
  await page.goto('about:blank');
  await review.open(FIRST_LINK);
  await review.expectRegions(['2 Hit', '1 Left alone']);
  await review.form.getByRole('button', { name: 'id = 41' }).click();
  await expect(review.field('Patch')).toHaveText('id = 41');
});

test('a link that cannot be opened says why, and changes nothing', async ({ review }) => {
  await review.fill({ Rollback: '-- mine' });
  for (const [fragment, message] of [
    [FIRST_LINK.slice(0, 60), 'cut short'],
    [packed('review', JSON.stringify({ rows: 'x'.repeat(17 << 20) })), 'limit of 16 MiB'],
    [`${FIRST_LINK.slice(0, 60)}.z`, 'cut short or damaged'],
    ['#review=2.abc.z', 'newer Partscope'],
  ] as const) {
    await review.open(fragment);
    await expect(review.form.getByRole('alert')).toContainText(message);
    await expect(review.field('Rollback')).toHaveText('-- mine');
  }
});
