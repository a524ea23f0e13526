import { READING_VERB } from './command-verb.ts';
import type { Family } from './rule.ts';

const HOSTED =
  'heroku|netlify|firebase|fly|flyctl|vercel|railway|wrangler|supabase|render|neonctl|pscale|turso|cf|stripe|modal|convex|koyeb|northflank|appwrite|xata|upstash';

export const PLATFORMS: Family = {
  name: 'Hosting platforms',
  rules: [
    {
      id: 'platform.delete',
      class: 'high_risk',
      match: [
        'heroku|netlify|firebase *:destroy|*:delete|*:reset|*:remove|*:disable|destroy',
        `${HOSTED} ... destroy|delete|remove|rm|down`,
        'convex import --replace|--replace-all',
      ],
      reason: 'Deletes a hosted app, its data or its settings. Ask the person to do that.',
      examples: ['heroku pg:reset DATABASE -a shop', 'fly apps destroy shop'],
    },
    {
      id: 'platform.local',
      class: 'reversible_write',
      match: [
        `${HOSTED} dev|codegen|docs|data|build|local|serve|init|start|stop|gen|types|listen|logs|tail|status|whoami|version|help|inspect|apps|ps|releases|addons|domains|emulators:*|*:info|*:list|*:log|*:serve`,
        'wrangler --local',
        'sentry-cli * list|info|propose-version',
      ],
      except: /\bapps (?:create|restart|move)|\b(?:addons|domains) (?:add|create|buy|move)/,
      reason: 'Works on this machine, or only reads.',
      examples: ['vercel dev', 'fly logs'],
    },
    {
      id: 'platform.read',
      class: 'reversible_write',
      match: [HOSTED],
      verb: new RegExp(`${READING_VERB.source}|^(?:new|serve|dev)$`),
      reason: 'Works on this machine, or only reads.',
      examples: ['supabase migration new orders', 'fly scale show'],
    },
    {
      id: 'platform.change',
      class: 'external_facing',
      match: [
        `${HOSTED}|surge|dokku`,
        'deployctl|shopify|sanity ... deploy|push',
        'huggingface-cli|hf upload',
        'sentry-cli releases|deploys',
      ],
      reason: 'Deploys or changes a hosted service.',
      examples: ['vercel --prod', 'fly deploy', 'npx wrangler deploy'],
    },
  ],
};
