# A Databricks bundle; see docs/platforms.md. From this folder: databricks bundle deploy --target dev
bundle:
  name: procrisk

sync:
  paths: [..]

artifacts:
  procrisk:
    type: whl
    path: ..
    build: python -m pip wheel --no-deps --wheel-dir dist .

variables:
  schema:
    description: The Unity Catalog schema, as catalog.schema, that gets the tables and the model
  landing:
    description: The folder that holds the folders contracts and sanctions, or awards and exclusions
    default: /Volumes/main/procurement/landing

targets:
  dev:
    mode: development
    default: true
    variables:
      schema: main.procrisk_dev
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/${bundle.target}
    variables:
      schema: main.procrisk

resources:
  jobs:
    nightly:
      name: procrisk nightly
      schedule: {quartz_cron_expression: "0 0 2 * * ?", timezone_id: UTC}
      max_concurrent_runs: 1
      environments: &environments
        - environment_key: procrisk
          spec:
            environment_version: "4"
            dependencies: [../dist/*.whl]
      tasks:
        - task_key: ingest_and_score
          environment_key: procrisk
          # Long enough for a killed attempt to count as abandoned.
          max_retries: 1
          min_retry_interval_millis: 1200000
          python_wheel_task:
            package_name: procrisk
            entry_point: procrisk
            parameters:
              - update
              - --contracts=dbfs:${var.landing}/contracts
              - --sanctions=dbfs:${var.landing}/sanctions
              - --recent-years=2
              - --schema=${var.schema}
              - --set=mlflow.registry_uri=databricks-uc
              - --set=mlflow.registered_model=${var.schema}.corruption

    # Run this one first: it fills an empty schema, and gives the nightly job its model.
    monthly:
      name: procrisk monthly
      schedule: {quartz_cron_expression: "0 0 8 1 * ?", timezone_id: UTC}
      max_concurrent_runs: 1
      environments: *environments
      tasks:
        - task_key: train_and_score
          environment_key: procrisk
          max_retries: 3
          min_retry_interval_millis: 1200000
          python_wheel_task:
            package_name: procrisk
            entry_point: procrisk
            parameters:
              - run
              - --contracts=dbfs:${var.landing}/contracts
              - --sanctions=dbfs:${var.landing}/sanctions
              - --schema=${var.schema}
              - --set=mlflow.registry_uri=databricks-uc
              - --set=mlflow.registered_model=${var.schema}.corruption
        - task_key: maintain
          depends_on: [{task_key: train_and_score}]
          environment_key: procrisk
          python_wheel_task:
            package_name: procrisk
            entry_point: procrisk
            parameters: [maintain, "--schema=${var.schema}"]

    cost_growth:
      name: procrisk cost growth
      # Paused, since not every office has awards to give it.
      schedule: {quartz_cron_expression: "0 0 12 2 * ?", timezone_id: UTC, pause_status: PAUSED}
      max_concurrent_runs: 1
      environments: *environments
      tasks:
        - task_key: cost_growth
          environment_key: procrisk
          max_retries: 1
          min_retry_interval_millis: 1200000
          python_wheel_task:
            package_name: procrisk
            entry_point: procrisk
            parameters:
              - cost-growth
              - --awards=dbfs:${var.landing}/awards
              - --exclusions=dbfs:${var.landing}/exclusions
              - --schema=${var.schema}
              - --set=mlflow.registry_uri=databricks-uc
              - --set=mlflow.cost_growth_model=${var.schema}.cost_growth
