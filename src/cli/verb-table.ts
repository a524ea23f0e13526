import { INTERRUPT_ACTIONS, KEYWORDS } from '../engine/keywords.ts';
import type { Flag, Verb } from './verb.ts';

const APP = 'Work with Claude:';
const CHAINS = 'Steps and runs:';
const PERSONAL = "A person's decisions (they confirm on the terminal):";
const REVIEW = 'Review and set-up:';

const width: Flag = {
  syntax: '--sidebar-width <columns>',
  description: "the sidebar's width in columns, border included; 0 hides it",
  kind: 'columns',
};
const fork: Flag = {
  syntax: '--fork',
  description: "start builders from the lead's conversation, to share its prompt cache",
};
const budget: Flag = {
  syntax: '--budget <usd>',
  description: 'stop every worker at a gate once the run has cost this much',
  kind: 'dollars',
};
const headless: Flag = { syntax: '--headless', description: 'no screen; ends with one JSON line' };
const manifest: Flag = { syntax: '--manifest <file>', description: 'the scope, from a YAML file' };
const ofRun: Flag = { syntax: '--run <run>', description: 'which run to act on, if several are under way' };
const PIPELINES = [
  'quick standard feature bugfix release audit team workflow scout plan execute review',
  'build-and-review adversarial-build codegen-build',
].flatMap((names) => names.split(' '));
const pipeline: Flag = {
  syntax: '--pipeline <name>',
  description: `${PIPELINES.join(', ')}, or one of the project's own`,
  choices: PIPELINES,
};

const app = (): Promise<typeof import('./verbs/app.ts')> => import('./verbs/app.ts');
const reading = (): Promise<typeof import('./verbs/reading.ts')> => import('./verbs/reading.ts');
const steps = (): Promise<typeof import('./verbs/steps.ts')> => import('./verbs/steps.ts');
const runs = (): Promise<typeof import('./verbs/runs.ts')> => import('./verbs/runs.ts');
const halting = (): Promise<typeof import('./verbs/halting.ts')> => import('./verbs/halting.ts');
const decisions = (): Promise<typeof import('./verbs/decisions.ts')> => import('./verbs/decisions.ts');
const review = (): Promise<typeof import('./verbs/review.ts')> => import('./verbs/review.ts');

/** `steplamp` with no verb. */
export const OPEN: Verb = {
  syntax: 'steplamp',
  summary: 'Claude Code beside a live sidebar, held to a scope that you approve',
  about: 'With no command, it opens Claude and picks up the foreground run. What follows -- goes to claude.',
  group: APP,
  flags: [width, fork],
  passesOn: 'claude-args',
  examples: ['steplamp demo', 'steplamp run "Fix the rounding in totals"', 'steplamp', 'steplamp -- --model sonnet'],
  load: async () => (await app()).open,
};

export const VERBS: Verb[] = [
  {
    syntax: 'run <task...>',
    summary: 'start a supervised run',
    about:
      'Claude drafts a manifest, unless you give one, and writes nothing until you approve it. Without --pipeline, Claude proposes the lightest pipeline that fits.',
    group: APP,
    flags: [
      pipeline,
      manifest,
      { syntax: '--directive <file>', description: 'approves a matching manifest and plan ahead of time' },
      { syntax: '--plan-only', description: 'park the run once its plan is approved' },
      { syntax: '--worktree', description: 'work on a new branch, in a git worktree of its own' },
      budget,
      fork,
      headless,
      width,
    ],
    passesOn: 'claude-args',
    examples: [
      'steplamp run "Fix the rounding in totals" --pipeline quick',
      'steplamp run "Add sorting" --worktree',
      'steplamp run "Add paging" --directive directive.yaml --headless',
    ],
    load: async () => (await app()).run,
  },
  {
    syntax: 'resume [run]',
    summary: 'continue a run, in the Claude conversation that it had',
    about: 'Without a name, it continues the foreground run.',
    group: APP,
    flags: [budget, fork, headless, width],
    passesOn: 'claude-args',
    examples: ['steplamp resume', 'steplamp resume add-paging'],
    load: async () => (await app()).resume,
  },
  {
    syntax: 'watch',
    summary: 'show only the sidebar, for use in a second terminal pane',
    about: 'Gates, interrupts, halt and release all work from it. Start Claude beside it with --sidebar-width 0.',
    group: APP,
    examples: ['steplamp watch'],
    load: async () => (await app()).watch,
  },
  {
    syntax: 'wrap',
    summary: 'run any program in the pane, with the sidebar and halt key but no judge',
    group: APP,
    flags: [width],
    passesOn: 'program',
    examples: ['steplamp wrap -- bash'],
    load: async () => (await app()).wrap,
  },
  {
    syntax: 'demo',
    summary: 'run the real Claude Code with a scripted model, on a sample project',
    about: 'It needs no account, works in a temporary folder, and touches none of your settings.',
    group: APP,
    flags: [pipeline, headless, width],
    examples: ['steplamp demo', 'steplamp demo --pipeline feature --headless'],
    load: async () => (await import('./verbs/demo.ts')).demo,
  },
  {
    syntax: 'new <title>',
    summary: 'make a chain of steps',
    about: "A step's proof is a command, run without a shell. A step with no proof ends as claimed, never as proven.",
    group: CHAINS,
    flags: [
      { syntax: '--goal <text>', description: 'what the chain is for', kind: 'required' },
      { syntax: '--step <step>', description: '"Title|condition|proof"; give one for each step', kind: 'repeated' },
      manifest,
      { syntax: '--active', description: 'make it the foreground run, which other commands act on' },
    ],
    examples: [
      'steplamp new "Paging" --goal "Lists come in pages" --step "Design|API agreed" --step "Build|tests green|npm test" --active',
    ],
    load: async () => (await steps()).newChain,
  },
  {
    syntax: 'show [run]',
    summary: "show a run's steps, test results and open gate",
    group: CHAINS,
    examples: ['steplamp show', 'steplamp show paging --json'],
    onlyPrints: true,
    load: async () => (await reading()).show,
  },
  {
    syntax: 'check',
    summary: "run the active step's proof, and stay on the step",
    about: 'For a finished run, it proves the files as they are now.',
    group: CHAINS,
    flags: [ofRun],
    examples: ['steplamp check'],
    load: async () => (await steps()).check,
  },
  {
    syntax: 'step-done',
    summary: 'run the proof, and move on if it passes',
    group: CHAINS,
    flags: [ofRun],
    examples: ['steplamp step-done'],
    load: async () => (await steps()).stepDone,
  },
  {
    syntax: 'advance',
    summary: 'end the active step without running its proof',
    about: 'If the step has a proof, you confirm on the terminal, and the step ends as skipped.',
    group: CHAINS,
    flags: [ofRun],
    examples: ['steplamp advance'],
    load: async () => (await steps()).advance,
  },
  {
    syntax: 'note <text...>',
    summary: 'record a side problem for later, and carry on',
    group: CHAINS,
    flags: [ofRun],
    examples: ['steplamp note "The README is out of date"'],
    load: async () => (await runs()).note,
  },
  {
    syntax: 'halt [reason...]',
    summary: 'freeze Claude and all that it started',
    about: 'The halt holds for the whole project, across restarts, until a person releases it.',
    group: CHAINS,
    examples: ['steplamp halt "Wrong database"'],
    load: async () => (await halting()).halt,
  },
  {
    syntax: 'interrupt <action> <reason...>',
    summary: 'send the lead or one worker an action: pause, abort, report_status or continue',
    group: CHAINS,
    choices: INTERRUPT_ACTIONS,
    flags: [ofRun, { syntax: '--agent <name>', description: 'a task, step or role; without it, the lead' }],
    examples: [
      'steplamp interrupt pause "The schema changed" --agent T2',
      'steplamp interrupt continue "Go on" --agent T2',
    ],
    load: async () => (await decisions()).interrupt,
  },
  {
    syntax: 'list',
    summary: 'list every run, including those of other plugins',
    group: CHAINS,
    examples: ['steplamp list'],
    onlyPrints: true,
    load: async () => (await reading()).list,
  },
  {
    syntax: 'switch <run>',
    summary: 'make a run the foreground run, which other commands act on',
    group: CHAINS,
    examples: ['steplamp switch paging'],
    load: async () => (await runs()).switchRun,
  },
  {
    syntax: 'rest',
    summary: 'take the current run out of the foreground; switch brings it back',
    group: CHAINS,
    examples: ['steplamp rest'],
    load: async () => (await runs()).rest,
  },
  {
    syntax: 'validate [run]',
    summary: "check the journals' signatures, and the project's config, pipelines and roles",
    group: CHAINS,
    flags: [{ ...manifest, description: 'check this manifest too' }],
    examples: ['steplamp validate', 'steplamp validate --manifest scope.yaml'],
    onlyPrints: true,
    load: async () => (await review()).validate,
  },
  {
    syntax: 'lint [run]',
    summary: 'point out missing proofs, and ones that cannot fail',
    group: CHAINS,
    examples: ['steplamp lint'],
    onlyPrints: true,
    load: async () => (await reading()).lint,
  },
  {
    syntax: 'gate <keyword> [note...]',
    summary: 'decide the open gate: APPROVE, REVISE, REPLAN, BLOCK, REVERT or VIEW',
    group: PERSONAL,
    choices: KEYWORDS,
    flags: [ofRun],
    examples: ['steplamp gate VIEW', 'steplamp gate APPROVE', 'steplamp gate REVISE "Leave the UI alone"'],
    load: async () => (await decisions()).gate,
  },
  {
    syntax: 'release',
    summary: 'end a halt',
    group: PERSONAL,
    examples: ['steplamp release'],
    load: async () => (await halting()).release,
  },
  {
    syntax: 'tell [text...]',
    summary: 'give every worker an instruction that outranks the manifest and the plan',
    about: 'Typing in any pane during a run does the same. It never widens the scope. `show` lists the instructions.',
    group: PERSONAL,
    flags: [{ syntax: '--withdraw <id>', description: 'take an instruction back' }, ofRun],
    examples: ['steplamp tell "Call the option max_items, not limit"', 'steplamp tell --withdraw i1'],
    load: async () => (await import('./verbs/tell.ts')).tell,
  },
  {
    syntax: 'rewind <step>',
    summary: 'take the files and the run back to the start of a step',
    about: 'It shows what it will change first, keeps your own edits, and stops on a conflict.',
    group: PERSONAL,
    flags: [ofRun],
    examples: ['steplamp rewind build'],
    load: async () => (await decisions()).rewind,
  },
  {
    syntax: 'undo',
    summary: 'reverse the latest rewind or revert',
    about: 'Each further undo reverses the one before.',
    group: PERSONAL,
    flags: [ofRun],
    examples: ['steplamp undo'],
    load: async () => (await decisions()).undo,
  },
  {
    syntax: 'baseline',
    summary: "stop counting a pull, merge or rebase among the run's changes",
    about:
      "The run's own work still counts. If git brought nothing in, your own edits outside the scope stop counting instead.",
    group: PERSONAL,
    flags: [ofRun],
    examples: ['steplamp baseline'],
    load: async () => (await decisions()).baseline,
  },
  {
    syntax: 'finish [run]',
    summary: "commit a finished run's proven changes, and write its receipt",
    about:
      'It names the branch, the files and the message first, and leaves your other edits alone. On the default branch it makes a new branch. Without a name, it takes the foreground run, or the one that finished last.',
    group: PERSONAL,
    flags: [
      { syntax: '--branch <name>', description: 'the branch to commit on or, with --merge, to merge into' },
      { syntax: '--message <text>', description: "the commit message, in place of the worker's" },
      { syntax: '--pr', description: 'push, and open or update a pull request with gh' },
      { syntax: '--merge', description: 'merge into the base branch, if the checks pass on the merged files' },
    ],
    examples: ['steplamp finish', 'steplamp finish --branch fix/rounding --pr', 'steplamp finish paging --merge'],
    load: () => whileGitReads(async () => (await import('./verbs/finish.ts')).finish),
  },
  {
    syntax: 'reopen [note...]',
    summary: 'take a finished run back to its build step, under the same scope',
    group: PERSONAL,
    flags: [
      { syntax: '--run <run>', description: 'the run; by default the foreground one, or the one that finished last' },
    ],
    examples: ['steplamp reopen "The reviewer wants the limit in the config"'],
    load: async () => (await import('./verbs/finish.ts')).reopen,
  },
  {
    syntax: 'abandon [run]',
    summary: 'give up a run, and leave the files as they are',
    group: PERSONAL,
    examples: ['steplamp abandon'],
    load: async () => (await runs()).abandon,
  },
  {
    syntax: 'prune',
    summary: 'free the snapshots and worktrees that only finished runs need',
    about: 'It says what is stored and what would go, before it asks. An unfinished run loses nothing.',
    group: PERSONAL,
    examples: ['steplamp prune'],
    load: async () => (await import('./verbs/prune.ts')).prune,
  },
  {
    syntax: 'restore-git',
    summary: 'bring back branches, stashes or the whole .git folder that a command of a run destroyed',
    about:
      'It lists what is gone before it asks. It changes no working file, and moves no branch that git can read. It also brings back a deleted .jj, .hg or .svn folder.',
    group: PERSONAL,
    examples: ['steplamp restore-git'],
    load: async () => (await import('./verbs/restore-git.ts')).restoreGit,
  },
  {
    syntax: 'adopt <run>',
    summary: 'take over a run that another key signed, after you review its scope and commands',
    group: PERSONAL,
    examples: ['steplamp adopt paging'],
    load: async () => (await runs()).adopt,
  },
  {
    syntax: 'trust',
    summary: "review and enable the project's settings that run commands or relax a safety check",
    group: PERSONAL,
    examples: ['steplamp trust'],
    load: async () => (await import('./verbs/set-up.ts')).trustProject,
  },
  {
    syntax: 'fence [paths...]',
    summary: "say whether commands are fenced in, or open a path to this project's commands",
    group: PERSONAL,
    flags: [
      { syntax: '--open', description: 'let commands change these files or folders from now on' },
      { syntax: '--close', description: 'make paths that you opened read-only again' },
    ],
    examples: ['steplamp fence', 'steplamp fence --open ~/.mytool'],
    load: async () => (await import('./verbs/fence.ts')).fence,
  },
  {
    syntax: 'memory [query...]',
    summary: 'list or search what earlier runs learned, or forget an entry',
    about: '"memory forget ID" confirms on the terminal, and removes the entry for good, from Mem0 too.',
    group: REVIEW,
    choices: ['forget'],
    examples: ['steplamp memory', 'steplamp memory rounding in totals', 'steplamp memory forget 3f9a1c07be'],
    load: async () => (await import('./verbs/memory.ts')).memory,
  },
  {
    syntax: 'explain [command]',
    summary: "show the judge's verdict on a shell command, without running it",
    group: REVIEW,
    flags: [manifest, { syntax: '--stdin', description: 'read PreToolUse payloads, one per line' }],
    examples: ['steplamp explain "git push --force"'],
    onlyPrints: true,
    load: async () => (await review()).explain,
  },
  {
    syntax: 'diff [step]',
    summary: "show the run's changes, with those out of scope marked",
    group: REVIEW,
    flags: [ofRun],
    examples: ['steplamp diff', 'steplamp diff build'],
    load: async () => (await review()).diff,
  },
  {
    syntax: 'report [run]',
    summary: 'write a Markdown receipt for a pull request',
    group: REVIEW,
    flags: [{ syntax: '--output <file>', description: "where to write it; by default receipt.md in the run's folder" }],
    examples: ['steplamp report'],
    load: async () => (await review()).report,
  },
  {
    syntax: 'verify <receipt>',
    summary: "test a receipt's claims in any clone, with no key, journal or model",
    about:
      'It checks that the commits keep to the stated scope, runs the checks, and confirms that the fixed tests fail without the change. It exits with 0 or 1. "-" reads the receipt from standard input.',
    group: REVIEW,
    flags: [
      {
        syntax: '--trust-commands',
        description: "run commands that the base commit's config does not list, without asking",
      },
    ],
    examples: ['steplamp verify receipt.md', 'gh pr view --json body --jq .body | steplamp verify -'],
    load: () => whileGitReads(async () => (await import('./verbs/verify.ts')).verify),
  },
  {
    syntax: 'init',
    summary: "find the project's specs and checks, and write a small config",
    about:
      'It follows your CI, tasks and tool settings, and says why it left a command out. A run works without it. An existing config is left as it is.',
    group: REVIEW,
    examples: ['steplamp init'],
    load: async () => (await import('./verbs/set-up.ts')).init,
  },
  {
    syntax: 'doctor',
    summary: 'check the set-up, and test that steplamp can block a tool call',
    about:
      "It looks at Claude Code, git, the terminal, settings, mods, frozen processes and the project's files, and gives a fix for each fault. Then it runs your claude against a scripted model in a temporary folder, which costs nothing. Run it after each Claude Code update.",
    group: REVIEW,
    flags: [{ syntax: '--thaw', description: 'resume the processes that a crash left frozen' }],
    examples: ['steplamp doctor'],
    load: async () => (await import('./verbs/doctor.ts')).doctor,
  },
  {
    syntax: 'completions <shell>',
    summary: 'print the completion script for bash, zsh or fish',
    group: REVIEW,
    choices: ['bash', 'zsh', 'fish'],
    examples: [
      'eval "$(steplamp completions bash)"  # in ~/.bashrc',
      'eval "$(steplamp completions zsh)"   # in ~/.zshrc, after compinit',
      'steplamp completions fish | source   # in ~/.config/fish/config.fish',
    ],
    load: async () => {
      const { completions } = await import('./verbs/completions.ts');
      return (invocation) => completions(invocation, { open: OPEN, verbs: VERBS });
    },
  },
];

/** For a command that starts by asking git what is uncommitted. */
async function whileGitReads<Loaded>(load: () => Promise<Loaded>): Promise<Loaded> {
  (await import('../workspace/commit/status.ts')).startStatus(process.cwd());
  return load();
}
