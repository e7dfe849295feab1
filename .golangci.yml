version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, rowserrcheck, sqlclosecheck, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # A package imports only from the layers before its own; docs/architecture.md draws them.
      rules:
        foundations:
          files: ["!$test", "**/models/*.go", "**/internal/{fault,config,analysis,vec,rank,inference,version}/*.go"]
          list-mode: lax
          deny: [{pkg: rankloop/, desc: the first layer imports nothing of Rankloop's}]
        mechanisms:
          files: ["!$test", "**/internal/{wire,table,jobs,blob,ratelimit,extract,index,local}/**", "**/internal/inference/*/**"]
          list-mode: lax
          allow: [rankloop/models, rankloop/internal/fault, rankloop/internal/config, rankloop/internal/analysis, rankloop/internal/vec,
            rankloop/internal/rank, rankloop/internal/inference, rankloop/internal/version, rankloop/internal/extract, rankloop/internal/local]
          deny: [{pkg: rankloop/, desc: a mechanism imports only the first layer}]
        access:
          files: ["!$test", "**/internal/access/**"]
          deny: [{pkg: rankloop/internal/catalog}]
        catalog:
          files: ["!$test", "**/internal/{access,catalog}/**"]
          deny: [{pkg: rankloop/internal/pairs}, {pkg: rankloop/internal/corpus}, {pkg: rankloop/internal/embed}, {pkg: rankloop/internal/pipeline}]
        stores:
          files: ["!$test", "**/internal/{access,catalog,pairs,corpus,embed,pipeline}/**"]
          deny: [{pkg: rankloop/internal/feedback}, {pkg: rankloop/internal/compile}, {pkg: rankloop/internal/search}]
        flows:
          files: ["!$test", "**/internal/{access,catalog,pairs,corpus,embed,pipeline,feedback,compile,search}/**"]
          deny: [{pkg: rankloop/internal/learn}]
        learning:
          files: ["!$test", "**/internal/{access,catalog,pairs,corpus,embed,pipeline,feedback,compile,search,learn}/**"]
          deny: [{pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        logic:
          files: ["!$test", "**/internal/**", "!**/internal/testbed/**"]
          deny:
            - {pkg: github.com/gin-gonic/gin, desc: only handlers knows Gin}
            - {pkg: github.com/hibiken/asynq, desc: only tasks knows asynq}
            - {pkg: rankloop/handlers}
            - {pkg: rankloop/tasks}
        no-database:
          files: ["!$test", "**/internal/{analysis,vec,rank,index,pipeline,extract,table}/**"]
          deny: [{pkg: gorm.io}, {pkg: github.com/jackc}, {pkg: rankloop/models}]
        clients:
          files: ["!$test", "**/clients/go/**"]
          allow: [$gostd]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
