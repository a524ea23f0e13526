import type { Concern } from '../ruling.ts';

/** What inline code does, going by the library calls in it. */
export interface CodeRule extends Concern {
  /** Tried on the code without its strings and comments. */
  calls: RegExp;
  /** Tried on the interpreter's name followed by that code and its one-word strings. */
  within?: RegExp;
  except?: RegExp;
  /** Each is run through the judge as a test. */
  examples: string[];
}

const CONSOLE = /^(?:rails|artisan|manage\.py|django-admin|flask) /;
const SERVICE_SDK =
  /\b(?:import|from) (?:boto3|google\.cloud|azure|kubernetes|huggingface_hub|stripe|slack_sdk|github)\b| @(?:aws-sdk|octokit|google-cloud|slack)\//;
const STAND_IN = /\bmoto\b|Stubber|localhost|127\.0\.0\.1/;

export const CODE_RULES: CodeRule[] = [
  {
    rule: 'code.destroys',
    class: 'high_risk',
    calls:
      /\.(?:drop_all|dropDatabase|dropTable(?:IfExists)?|drop_collection|dropCollection|drop_database|deleteMany|delete_many|delete_all|truncate(?=\(\))|destroy_all|flushall|flushdb|delete_(?:bucket|objects?|table|stack|db_instance)|terminate_instances)\b|\.objects\.(?:all|filter)\([^()]*\)\.delete\(/,
    reason: 'This code deletes stored data or cloud resources.',
    examples: ['node -e "db.user.deleteMany()"'],
  },
  {
    rule: 'code.deletes-records',
    class: 'high_risk',
    calls: /(?:\.|->|&:)(?:delete|destroy|forceDelete|delete_by|destroy_by|truncate|update_all)\b/,
    within: CONSOLE,
    reason: "This code deletes or overwrites the application's records.",
    examples: ["rails runner 'User.find(1).destroy!'", "php artisan tinker --execute='User::first()->delete();'"],
  },
  {
    rule: 'code.changes-records',
    class: 'external_facing',
    calls: /(?:\.|->)(?:update(?:_columns?|_or_create)?|save|create(?:_\w*user)?|bulk_(?:create|update)|insert_all)\b/,
    within: CONSOLE,
    reason: "This code changes the application's records, which git cannot undo.",
    examples: ['python manage.py shell -c "User.objects.update(active=True)"'],
  },
  {
    rule: 'code.deletes-remote',
    class: 'high_risk',
    calls: /\.(?:delete|terminate|purge|deregister)\w*\(|\bnew (?:Delete|Terminate|Purge)\w+Command\b/,
    within: SERVICE_SDK,
    except: STAND_IN,
    reason: 'This code deletes something through the client of a hosted service.',
    examples: [`python -c "import boto3; boto3.client('sqs').purge_queue(QueueUrl=q)"`],
  },
  {
    rule: 'code.changes-remote',
    class: 'external_facing',
    calls:
      /\.(?:(?:put|create|update|upload|send|start|stop|modify|patch|chat)_\w+|create|publish|invoke|postMessage)\(|\bnew (?:Put|Create|Update|Send|Publish)\w*Command\b/,
    within: SERVICE_SDK,
    except: STAND_IN,
    reason: 'This code changes something through the client of a hosted service.',
    examples: [`python -c "import boto3; boto3.client('s3').upload_file(a, b, c)"`],
  },
  {
    rule: 'code.deletes-keys',
    class: 'high_risk',
    calls: /\.(?:delete|del|unlink)\(/,
    within: /\b(?:import|from) redis\b| (?:io)?redis(?: |$)/,
    except: /fakeredis|localhost|127\.0\.0\.1/,
    reason: 'This code deletes keys from a Redis server.',
    examples: ['python -c "import redis; redis.from_url(url).delete(key)"'],
  },
  {
    rule: 'code.pushes',
    class: 'external_facing',
    calls: /(?:\borigin|\bremote|\bgit|\))\.push\(/,
    within: /\b(?:import|from) (?:git|pygit2)\b| (?:simple|isomorphic)-git\b/,
    reason: 'This code publishes commits through a git library.',
    examples: ['python -c "import git; git.Repo().remotes.origin.push()"'],
  },
  {
    rule: 'code.loads-table',
    class: 'external_facing',
    calls: /\.(?:to_sql|to_gbq|write_database|saveAsTable)\(/,
    except: /sqlite|duckdb/,
    reason: 'This code writes a table to a database, which git cannot undo.',
    examples: [`python -c "frame.to_sql('users', engine)"`],
  },
];
