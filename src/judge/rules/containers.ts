import type { Family } from './rule.ts';

export const CONTAINERS: Family = {
  name: 'Containers',
  rules: [
    {
      id: 'containers.delete',
      class: 'high_risk',
      match: [
        'docker|podman|nerdctl system|volume|image|container|network|builder|buildx prune|reset',
        'docker|podman|nerdctl volume|stack|service|secret rm|remove',
        'docker|podman compose down|rm -v|--volumes|--rmi',
        'docker-compose|podman-compose down|rm -v|--volumes|--rmi',
        'docker swarm leave',
        'colima delete',
      ],
      reason:
        'Deletes containers, images or volumes, with the data in them. Remove only the containers that you started, by name, and keep the volumes.',
      examples: ['docker system prune -af', 'docker compose down -v'],
    },
    {
      id: 'containers.sweep',
      class: 'high_risk',
      match: ['docker|podman|nerdctl rm|rmi|kill|stop', 'docker|podman|nerdctl container|image rm|kill|stop'],
      when: /\ufdd0/,
      reason: "Stops or removes every container or image in a list, the user's own included. Name yours.",
      examples: ['docker rm -f $(docker ps -aq)'],
    },
    {
      id: 'containers.deploy',
      class: 'external_facing',
      match: ['docker stack deploy', 'docker service create|update|scale'],
      reason: 'Changes a swarm.',
      examples: ['docker stack deploy -c stack.yml app'],
    },
    {
      id: 'containers.read',
      class: 'read_only',
      match: [
        'docker|podman|nerdctl|docker-compose ps|images|logs|inspect|version|info|stats|top|port|history|config',
        'docker|podman compose|container|image|volume|network|context|system ps|ls|logs|config|inspect|df|version',
      ],
      reason: 'Only reports on containers.',
      examples: ['docker compose logs api'],
    },
    {
      id: 'containers.local',
      class: 'reversible_write',
      match: ['docker|podman|nerdctl|docker-compose|podman-compose'],
      reason: 'Builds or runs containers on this machine.',
      examples: ['docker compose up -d', 'docker build -t app .'],
    },
  ],
};
