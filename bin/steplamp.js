#!/usr/bin/env node
// Written in syntax that an old Node.js can read, so that it gets as far as the message.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 20 || (major === 20 && minor < 19)) {
  fail(`Node.js ${process.versions.node} is too old. Install 20.19 or later.`);
} else if (!require('node:fs').existsSync(`${__dirname}/../dist/main.cjs`)) {
  fail('This copy is not built. In a checkout, run "npm ci". From a git URL, install without --ignore-scripts.');
} else {
  require('../dist/main.cjs');
}

/** @param {string} message */
function fail(message) {
  process.stderr.write(`steplamp: ${message}\n`);
  process.exitCode = 1;
}
