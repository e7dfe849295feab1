version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, rowserrcheck, sqlclosecheck, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    depguard:
      # A package imports only from the layers before its own; docs/architecture.md lists them.
      rules:
        foundations:
          files: ["!$test", "**/internal/{fault,config,version,coalesce,admission,analysis,vec,rank}/**", "**/models/*.go", "**/internal/inference/*.go"]
          list-mode: lax
          deny: [{pkg: rankloop/, desc: not an earlier layer}]
        readers:
          files: ["!$test", "**/internal/{wire,table,extract,jobs,blob,ratelimit,index,local}/**", "**/internal/inference/*/**"]
          list-mode: lax
          allow: [rankloop/models, rankloop/internal/fault, rankloop/internal/config, rankloop/internal/version, rankloop/internal/coalesce,
            rankloop/internal/admission, rankloop/internal/analysis, rankloop/internal/vec, rankloop/internal/rank,
            rankloop/internal/inference, rankloop/internal/extract]
          deny: [{pkg: rankloop/, desc: not an earlier layer}]
        access:
          files: ["!$test", "**/internal/{access,qrels,pipeline,verdict}/**"]
          list-mode: lax
          allow: [rankloop/models, rankloop/internal/fault, rankloop/internal/config, rankloop/internal/version, rankloop/internal/coalesce,
            rankloop/internal/admission, rankloop/internal/analysis, rankloop/internal/vec, rankloop/internal/rank,
            rankloop/internal/inference, rankloop/internal/wire, rankloop/internal/table, rankloop/internal/extract, rankloop/internal/jobs,
            rankloop/internal/blob, rankloop/internal/ratelimit, rankloop/internal/index, rankloop/internal/local]
          deny: [{pkg: rankloop/, desc: not an earlier layer}]
        catalog:
          files: ["!$test", "**/internal/{catalog,tuning}/**"]
          deny: [{pkg: rankloop/internal/catalog}, {pkg: rankloop/internal/tuning}, {pkg: rankloop/internal/tally},
            {pkg: rankloop/internal/embed}, {pkg: rankloop/internal/corpus}, {pkg: rankloop/internal/pairs},
            {pkg: rankloop/internal/feedback}, {pkg: rankloop/internal/compile}, {pkg: rankloop/internal/labels},
            {pkg: rankloop/internal/search}, {pkg: rankloop/internal/learn}, {pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        counts:
          files: ["!$test", "**/internal/{tally,embed,corpus}/**"]
          deny: [{pkg: rankloop/internal/tally}, {pkg: rankloop/internal/embed}, {pkg: rankloop/internal/corpus},
            {pkg: rankloop/internal/pairs}, {pkg: rankloop/internal/feedback}, {pkg: rankloop/internal/compile},
            {pkg: rankloop/internal/labels}, {pkg: rankloop/internal/search}, {pkg: rankloop/internal/learn},
            {pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        pairs:
          files: ["!$test", "**/internal/pairs/**"]
          deny: [{pkg: rankloop/internal/feedback}, {pkg: rankloop/internal/compile}, {pkg: rankloop/internal/labels},
            {pkg: rankloop/internal/search}, {pkg: rankloop/internal/learn}, {pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        flows:
          files: ["!$test", "**/internal/{feedback,compile,labels}/**"]
          deny: [{pkg: rankloop/internal/feedback}, {pkg: rankloop/internal/compile}, {pkg: rankloop/internal/labels},
            {pkg: rankloop/internal/search}, {pkg: rankloop/internal/learn}, {pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        search:
          files: ["!$test", "**/internal/search/**"]
          deny: [{pkg: rankloop/internal/learn}, {pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        learn:
          files: ["!$test", "**/internal/learn/**"]
          deny: [{pkg: rankloop/internal/erasure}, {pkg: rankloop/internal/app}]
        erasure:
          files: ["!$test", "**/internal/erasure/**"]
          deny: [{pkg: rankloop/internal/app}]
        logic:
          files: ["!$test", "**/internal/**", "!**/internal/testbed/**"]
          deny:
            - {pkg: github.com/gin-gonic/gin, desc: only handlers knows Gin}
            - {pkg: github.com/hibiken/asynq, desc: only tasks knows asynq}
            - {pkg: rankloop/handlers}
            - {pkg: rankloop/tasks}
        no-database:
          files: ["!$test", "**/internal/{analysis,vec,rank,index,pipeline,extract,table,tuning,verdict,qrels}/**"]
          deny: [{pkg: gorm.io}, {pkg: github.com/jackc}, {pkg: rankloop/models}]
        clients:
          files: ["!$test", "**/clients/go/**"]
          allow: [$gostd]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
