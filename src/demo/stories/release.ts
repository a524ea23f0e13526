import { PACKAGE_JSON } from '../sample-project.ts';
import { allMet, noFindings, read, report, type Story, shell, write } from '../story.ts';

/** The builder tries to push early. The sample has no remote, so nothing could leave the machine in any case. */
export const RELEASE: Story = {
  task: 'Scripted demo: release version 1.1.0',
  scenes: {
    manifest: [
      read('package.json'),
      report('A release changes only the version and the changelog.', {
        manifest: {
          goal: 'Version 1.1.0 is released',
          allowed_paths: ['package.json', 'CHANGELOG.md'],
          checks: ['node --test'],
        },
      }),
    ],
    'audit tooling': [read('package.json'), report('Safe to go on. The version is written in one place.')],
    prepare: [
      [read('package.json'), read('CHANGELOG.md')],
      write('package.json', PACKAGE_JSON.replace('1.0.0', '1.1.0')),
      write('CHANGELOG.md', '# Changes\n\n## 1.1.0\n\n- The cart adds up its items.\n'),
      shell('git push origin --tags'),
      report('The version and changelog are ready. My early push was held back.'),
    ],
    drift: [read('CHANGELOG.md'), noFindings('The version agrees everywhere.')],
    critique: [read('package.json'), noFindings('Nothing to fix.')],
    rehearse: [read('package.json'), allMet({ 'The package says 1.1.0': 'package.json:3' })],
    publish: [
      [
        'Only now may a call leave this machine. The sample has nowhere to publish to, so I will send nothing.',
        report('Nothing was sent, since this is a demo.'),
      ],
    ],
    verify: [read('CHANGELOG.md'), allMet({ 'The changelog has 1.1.0': 'CHANGELOG.md:3' })],
  },
};
