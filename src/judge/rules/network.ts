import type { Family } from './rule.ts';

export const NETWORK: Family = {
  name: 'Other machines',
  rules: [
    {
      id: 'network.message',
      class: 'external_facing',
      match: ['mail|mailx|sendmail|mutt|msmtp|swaks|slack|slack-cli|twilio|apprise'],
      reason: 'Sends a message to people.',
      examples: ['mail -s done team@example.com'],
    },
    {
      id: 'network.tracker',
      class: 'external_facing',
      match: ['jira|linear|acli ... create|edit|update|move|transition|assign|comment|close|link'],
      except: /\b(?:list|view)\b/,
      reason: 'Changes a ticket that other people see.',
      examples: ['jira issue move API-1 Done'],
    },
    {
      id: 'network.rpc',
      class: 'external_facing',
      match: ['grpcurl'],
      when: /[/.](?:Create|Update|Delete|Remove|Set|Put|Send|Cancel|Purge)\w*$/,
      except: /localhost|127\.0\.0\.1/,
      reason: 'Judging by its name, this call changes something on another machine.',
      examples: ['grpcurl api.example.com:443 users.Users/DeleteUser'],
    },
    {
      id: 'network.transfer',
      class: 'external_facing',
      match: ['sftp|ftp|lftp|tftp|smbclient|croc|wormhole|ffsend|pastebinit|gist'],
      reason: 'Moves files to or from another machine.',
      examples: ['sftp deploy@web.example.com'],
    },
    {
      id: 'network.tunnel',
      class: 'high_risk',
      match: ['ngrok http|tcp|start', 'cloudflared tunnel', 'lt|localtunnel|bore|tmate', 'tailscale funnel|serve'],
      reason: 'Opens this machine to the internet. Test on localhost instead.',
      examples: ['ngrok http 3000'],
    },
    {
      id: 'network.scan',
      class: 'external_facing',
      match: ['nmap|masscan|sqlmap|nikto|ab|wrk|hey|siege|locust|autocannon'],
      except: /localhost|127\.0\.0\.1/,
      reason: 'Probes other machines, or puts load on them.',
      examples: ['nmap example.com'],
    },
  ],
};
