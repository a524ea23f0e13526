import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { git } from './scratch.ts';

const REPOSITORY = {
  id: 'R1',
  name: 'shop',
  owner: { login: 'acme' },
  viewerPermission: 'WRITE',
  defaultBranchRef: { name: 'main' },
};

/**
 * Points the project's real `gh` at a scripted GitHub on loopback. gh speaks plain HTTP to github.localhost, and the
 * proxy variable brings that here. Pushes go to the project's local remote. Resolves to the pull requests.
 */
export async function scriptGitHub(project) {
  const pulls = [];
  const answer = (method, path, body) => {
    const pull = pulls[Number(/\/pulls\/(\d+)$/.exec(path)?.[1]) - 1];
    if (pull) return method === 'PATCH' ? Object.assign(pull, body) : pull;
    if (/createPullRequest/.test(body.query)) {
      const url = `http://github.localhost/acme/shop/pull/${pulls.length + 1}`;
      pulls.push({ ...body.variables.input, state: 'open', url });
      return { data: { createPullRequest: { pullRequest: { id: 'P1', url } } } };
    }
    if (/pullRequests/.test(body.query)) {
      const nodes = pulls.filter(({ state }) => state === 'open').map((each) => ({ ...each, state: 'OPEN' }));
      return { data: { repository: { pullRequests: { nodes }, defaultBranchRef: REPOSITORY.defaultBranchRef } } };
    }
    if (/RepositoryNetwork/.test(body.query)) return { data: { viewer: { login: 'test' }, repo_000: REPOSITORY } };
    return { data: { repository: REPOSITORY } };
  };
  const server = createServer(async (request, response) => {
    const body = request.method === 'GET' ? {} : await json(request);
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer(request.method, request.url, body)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  git(project.root, 'remote', 'set-url', '--push', 'origin', project.remote);
  git(project.root, 'remote', 'set-url', 'origin', 'http://github.localhost/acme/shop.git');
  Object.assign(project.env, {
    GH_HOST: 'github.localhost',
    GH_TOKEN: 'made-up-token',
    HTTP_PROXY: `http://127.0.0.1:${server.address().port}`,
  });
  return pulls;
}
