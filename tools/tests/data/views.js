// SPDX-License-Identifier: GPL-2.0-or-later
// Checks, in Chromium, the files that tools/tests/host/views.sh leaves in the current folder.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { withBrowser } = require('./browser.js');

withBrowser(async browser => {
	/** @type {(selector: string) => Promise<string[]>} The text of the matches that can be seen. */
	const texts = selector => browser.run(wanted => [...document.querySelectorAll(wanted)]
		.filter(element => element.checkVisibility()).map(element => element.textContent), selector);
	/** @type {(selector: string) => Promise<void>} */
	const follow = selector => browser.run(wanted => new Promise(resolve => {
		addEventListener('hashchange', () => resolve(null), { once: true });
		document.querySelector(wanted).click();
	}), selector);

	await browser.open('runs.html');
	assert.deepEqual(await texts('#verdicts thead th'), ['case', '6.1', '6.12']);
	assert.deepEqual(await texts('#verdicts a'), ['PASS', 'PASS', 'SKIP', 'SKIP', 'PASS', 'FAIL']);
	assert.deepEqual(await texts('header b'), ['3 passed', '1 failed', '2 skipped']);
	assert.deepEqual(await texts('#plain'), []);

	// The failure is shown first.
	assert.deepEqual(await texts('h2'), ['recorded/both-routes']);
	assert.deepEqual(await texts('.sides h4'), ['Expected', 'Observed']);
	assert.match((await texts('.story .offender')).join(), /nvme.complete op=append .*zone-full/);
	assert.match((await texts('.story tr')).join(), /uring.submit.*nvme.setup.*uring.complete/);
	assert.match((await texts('svg .offender')).join(), /^append, 4 KiB, zone 1, zone-full/);
	assert.match((await texts('.histogram figcaption')).join(), /append × 9 /);
	assert.equal((await texts('.curve')).length, 3);
	assert.deepEqual(await texts('.heatmap b'), ['reads', 'writes', 'appends', 'resets', 'reset latency']);
	assert.deepEqual(await texts('.heatmap:nth-child(3) .warm'), ['zone 1: 9']);

	await follow('#verdicts .PASS');
	assert.deepEqual(await texts('.finding, img'), []);
	assert.equal((await texts('main p'))[0], '</script><img src=x>');
	await follow('#verdicts .SKIP');
	assert.match((await texts('.notice')).join(), /^<b>no<\/b> device,.*gone.zt/);
	await browser.run(() => document.querySelector('nav label').click());
	assert.deepEqual(await texts('#verdicts a'), ['PASS', 'FAIL']);

	await browser.open('layers.html');
	assert.ok((await texts('.files code')).includes('sub/<two> "2"'));
	await browser.open('blktrace.html');
	assert.match((await texts('h3')).join(), /Requests.*Latency.*Regions/);
	assert.deepEqual(browser.errors, []);
	assert.deepEqual(browser.requested.filter(url => !/^file:.*\.html$/.test(url)), []);

	await browser.openTraceViewer();
	for (const file of ['failure.json', 'layers.json', 'loss.json']) {
		/** @type {{ph: string, name: string}[]} */
		const events = JSON.parse(fs.readFileSync(file, 'utf8')).traceEvents;
		const phase = (/** @type {string} */ letter) => events.filter(event => event.ph === letter);

		assert.deepEqual(await browser.importTimeline(file), {
			warnings: [], slices: phase('X').length, arrows: phase('s').length, start: 0,
			counters: new Set(phase('C').map(event => event.name)).size,
		}, file);
	}
});
