import type { Family } from './rule.ts';

export const DATABASES: Family = {
  name: 'Databases and queues',
  rules: [
    {
      id: 'database.drop',
      class: 'high_risk',
      match: [
        'dropdb|dropuser|pg_dropcluster|pg_resetwal|mongorestore',
        'pg_restore -d|--dbname',
        'mysqladmin ... drop|shutdown',
        'redis-cli|valkey-cli flushall|flushdb|del|unlink|shutdown|getdel|hdel|xdel|ltrim|xtrim|lrem|srem|zrem*|swapdb',
        'etcdctl del',
        'influx delete',
        'influx bucket delete',
        'kafka-topics|kafka-topics.sh --delete',
        'kafka-consumer-groups|kafka-consumer-groups.sh --execute|--delete',
        'rabbitmqctl purge_queue|delete_*|reset|force_reset',
        'celery ... purge',
        'bq rm',
      ],
      reason: 'Deletes or overwrites data in a database. Use a database of your own, or ask the person to run it.',
      examples: ['dropdb app', 'redis-cli -h cache FLUSHALL'],
    },
    {
      id: 'database.write',
      class: 'external_facing',
      match: [
        'mongoimport|mysqlimport|createuser',
        'redis-cli|valkey-cli set|setex|setnx|hset|hsetnx|mset|hmset|lpush|rpush|lpop|rpop|spop|sadd|zadd|xadd|incr|incrby|hincrby|decr|decrby|append|rename|expire|expireat|pexpire|persist|eval|evalsha|publish|restore|migrate|replicaof|slaveof',
        'redis-cli|valkey-cli config set',
        'etcdctl put',
        'bq load|mk|update|cp',
      ],
      reason: 'Changes data in a database, which git cannot undo.',
      examples: ['redis-cli set flag on'],
    },
    {
      id: 'database.dump',
      class: 'read_only',
      match: ['pg_dump|pg_dumpall|mysqldump|pg_isready|redis-cli|valkey-cli'],
      outputs: '-f|--file|--result-file',
      reason: 'Only reads a database.',
      examples: ['pg_dump -s app -f src/schema.sql'],
    },
  ],
};
