global:
  # A flash sale can be over in a minute.
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: breakwater
    authorization:
      credentials_file: /run/secrets/admin_token
    # List every instance by its own address. A load balancer would mix their counters.
    static_configs:
      - targets: ['api:3000']
