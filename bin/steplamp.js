#!/usr/bin/env node
// Written in syntax that an old Node.js can read, so that it gets as far as the message.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 20 || (major === 20 && minor < 19)) {
  fail(`Node.js ${process.versions.node} is too old. Install 20.19 or later.`);
} else {
  import('../dist/main.js').catch((error) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND' || !/dist\/main\.js' imported/.test(error.message)) throw error;
    fail('This copy is not built. In a checkout, run "npm ci". From a git URL, install without --ignore-scripts.');
  });
}

/** @param {string} message */
function fail(message) {
  process.stderr.write(`steplamp: ${message}\n`);
  process.exitCode = 1;
}
