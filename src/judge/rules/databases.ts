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
        'redis-cli|valkey-cli flushall|flushdb|FLUSHALL|FLUSHDB|del|DEL|unlink|UNLINK|shutdown|SHUTDOWN',
        'etcdctl del',
        'influx delete',
        'influx bucket delete',
        'kafka-topics|kafka-topics.sh --delete',
        'kafka-consumer-groups|kafka-consumer-groups.sh --execute|--delete',
        'rabbitmqctl purge_queue|delete_*|reset|force_reset',
        'celery ... purge',
        'bq rm',
      ],
      reason: 'Deletes or overwrites data in a database.',
      examples: ['dropdb app', 'redis-cli -h cache FLUSHALL'],
    },
    {
      id: 'database.write',
      class: 'external_facing',
      match: [
        'mongoimport|mysqlimport|createuser',
        'redis-cli|valkey-cli set|SET|hset|HSET|lpush|LPUSH|rpush|RPUSH|expire|EXPIRE|eval|EVAL|publish|PUBLISH',
        'redis-cli|valkey-cli config|CONFIG set|SET',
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
