import type { Family } from './rule.ts';

export const PLATFORMS: Family = {
  name: 'Hosting platforms',
  rules: [
    {
      id: 'platform.delete',
      class: 'high_risk',
      match: [
        'heroku|netlify|firebase *:destroy|*:delete|*:reset|*:remove|*:disable|destroy',
        'fly|flyctl|vercel|railway|wrangler|supabase|render|neonctl|pscale|turso|cf|stripe|modal ... destroy|delete|remove|rm|down',
      ],
      reason: 'Deletes a hosted app or its data.',
      examples: ['heroku pg:reset DATABASE -a shop', 'fly apps destroy shop'],
    },
    {
      id: 'platform.local',
      class: 'reversible_write',
      match: [
        'heroku|netlify|firebase|fly|flyctl|vercel|railway|wrangler|supabase|render|neonctl|pscale|turso|cf|stripe|modal dev|build|local|serve|init|start|stop|gen|types|listen|logs|tail|status|whoami|version|help|inspect|apps|ps|releases|addons|domains|emulators:*|*:info|*:list|*:log|*:serve',
        'fly|flyctl|vercel|railway|wrangler|supabase|render|neonctl|pscale|turso|cf|stripe|modal ... list|ls|show|get|retrieve|validate|new|diff|lint|serve|dev',
        'wrangler --local',
        'sentry-cli * list|info|propose-version',
      ],
      except: /\bapps (?:create|restart|move)|\b(?:addons|domains) (?:add|create|buy|move)/,
      reason: 'Works on this machine, or only reads.',
      examples: ['vercel dev', 'fly logs', 'supabase migration new orders'],
    },
    {
      id: 'platform.change',
      class: 'external_facing',
      match: [
        'heroku|netlify|firebase|fly|flyctl|vercel|railway|wrangler|supabase|render|neonctl|pscale|turso|cf|stripe|modal|surge|dokku',
        'deployctl|convex|shopify|sanity ... deploy|push',
        'huggingface-cli|hf upload',
        'sentry-cli releases|deploys',
      ],
      reason: 'Deploys or changes a hosted service.',
      examples: ['vercel --prod', 'fly deploy', 'npx wrangler deploy'],
    },
  ],
};
