import type { Family } from './rule.ts';

export const PYTHON: Family = {
  name: 'Python',
  rules: [
    {
      id: 'python.add',
      class: 'reversible_write',
      match: ['uv|poetry|pdm|rye add|remove', 'uv|poetry|hatch version'],
      edits: 'pyproject.toml',
      needsOperand: true,
      reason: 'Changes the dependencies in pyproject.toml.',
      examples: ['uv add httpx'],
    },
    {
      id: 'python.pipfile',
      class: 'reversible_write',
      match: ['pipenv install|uninstall'],
      edits: 'Pipfile',
      needsOperand: true,
      reason: 'Changes the dependencies in the Pipfile.',
      examples: ['pipenv install httpx'],
    },
    {
      id: 'python.from-url',
      class: 'external_facing',
      match: ['pip install', 'uv pip install'],
      when: /(?<!url|-i|-f) (?:git\+\w+|https?):/,
      reason: 'Installs and runs code from an address, not from the registry.',
      examples: ['pip install git+https://example.com/tool.git'],
    },
    {
      id: 'python.environment',
      class: 'high_risk',
      match: ['conda|mamba|micromamba env remove', 'conda|mamba|micromamba remove --all'],
      reason: 'Deletes an environment that lives outside the project.',
      examples: ['conda env remove -n science'],
    },
    {
      id: 'python.test',
      class: 'reversible_write',
      match: ['pytest|py.test|unittest|nose2|coverage|behave'],
      reason: 'Runs tests.',
      examples: ['python -m pytest deploy'],
    },
    {
      id: 'python.read',
      class: 'read_only',
      match: [
        'pip list|show|freeze|check|index',
        'uv pip list|show|freeze|tree',
        'mypy|pyright|flake8|pylint|pycodestyle|pydocstyle|bandit|ruff|black|isort|yamllint|py_compile',
      ],
      reason: 'Only reports.',
      examples: ['pip list', 'ruff check src'],
    },
    {
      id: 'python.json',
      class: 'read_only',
      match: ['json.tool'],
      reads: 'first',
      writes: 'rest',
      valued: '--indent',
      reason: 'Prints JSON.',
      examples: ['python3 -m json.tool package.json'],
    },
  ],
};
