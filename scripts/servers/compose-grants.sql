-- Run once by the MySQL container of docker-compose.yml, so that the app can follow the binlog.
GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'breakwater'@'%';
