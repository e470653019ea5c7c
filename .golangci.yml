version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, lll, nolintlint, revive, unconvert, unparam]
  settings:
    lll: {line-length: 120, tab-width: 4}
    forbidigo:
      forbid:
        - {pattern: '^exec\.Command(Context)?$', msg: start git with lib/git, and any other program with lib/proc}
    depguard:
      # The layers of docs/architecture.md. Each rule keeps a layer and all below it from the layer above.
      rules:
        views:
          files:
            - "**/lib/**"
            - "!**/lib/board/**"
            - "!**/lib/render/**"
            - "!**/lib/pipeline/view/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/board, desc: it is in a higher layer}
            - {pkg: perclst/lib/render, desc: it is in a higher layer}
            - {pkg: perclst/lib/pipeline/view, desc: it is in a higher layer}
        jobs:
          files:
            - "**/lib/{session,bundle,workspace,snapshot,spawn,skill,procedure,parked,inbox,budget,tty,config}/**"
            - "**/lib/content/**"
            - "**/lib/{claude,transcript,git,proc}/**"
            - "**/lib/{event,home}/**"
            - "**/lib/{batch,cli,disk,frontmatter,jq,jsonscan,secret,tscode}/**"
            - "**/lib/{fault,jsonline,text}/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/run, desc: it is in a higher layer}
            - {pkg: perclst/lib/pipeline, desc: it is in a higher layer}
            - {pkg: perclst/lib/history, desc: it is in a higher layer}
            - {pkg: perclst/lib/adopt, desc: it is in a higher layer}
            - {pkg: perclst/lib/approve, desc: it is in a higher layer}
            - {pkg: perclst/lib/attach, desc: it is in a higher layer}
            - {pkg: perclst/lib/shortcut, desc: it is in a higher layer}
            - {pkg: perclst/lib/doctor, desc: it is in a higher layer}
            - {pkg: perclst/lib/live, desc: it is in a higher layer}
            - {pkg: perclst/lib/overview, desc: it is in a higher layer}
            - {pkg: perclst/lib/sweep, desc: it is in a higher layer}
            - {pkg: perclst/lib/work$, desc: it is in a higher layer}
            - {pkg: perclst/lib/gc, desc: it is in a higher layer}
            - {pkg: perclst/lib/mcp, desc: it is in a higher layer}
        things:
          files:
            - "**/lib/content/**"
            - "**/lib/{claude,transcript,git,proc}/**"
            - "**/lib/{event,home}/**"
            - "**/lib/{batch,cli,disk,frontmatter,jq,jsonscan,secret,tscode}/**"
            - "**/lib/{fault,jsonline,text}/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/session, desc: it is in a higher layer}
            - {pkg: perclst/lib/bundle, desc: it is in a higher layer}
            - {pkg: perclst/lib/workspace, desc: it is in a higher layer}
            - {pkg: perclst/lib/snapshot, desc: it is in a higher layer}
            - {pkg: perclst/lib/spawn, desc: it is in a higher layer}
            - {pkg: perclst/lib/skill, desc: it is in a higher layer}
            - {pkg: perclst/lib/procedure, desc: it is in a higher layer}
            - {pkg: perclst/lib/parked, desc: it is in a higher layer}
            - {pkg: perclst/lib/inbox, desc: it is in a higher layer}
            - {pkg: perclst/lib/budget, desc: it is in a higher layer}
            - {pkg: perclst/lib/tty, desc: it is in a higher layer}
            - {pkg: perclst/lib/config, desc: it is in a higher layer}
        content:
          files:
            - "**/lib/{claude,transcript,git,proc}/**"
            - "**/lib/{event,home}/**"
            - "**/lib/{batch,cli,disk,frontmatter,jq,jsonscan,secret,tscode}/**"
            - "**/lib/{fault,jsonline,text}/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/content, desc: it is in a higher layer}
        outside:
          files:
            - "**/lib/{event,home}/**"
            - "**/lib/{batch,cli,disk,frontmatter,jq,jsonscan,secret,tscode}/**"
            - "**/lib/{fault,jsonline,text}/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/claude, desc: it is in a higher layer}
            - {pkg: perclst/lib/transcript, desc: it is in a higher layer}
            - {pkg: perclst/lib/git, desc: it is in a higher layer}
            - {pkg: perclst/lib/proc, desc: it is in a higher layer}
        words:
          files:
            - "**/lib/{batch,cli,disk,frontmatter,jq,jsonscan,secret,tscode}/**"
            - "**/lib/{fault,jsonline,text}/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/event, desc: it is in a higher layer}
            - {pkg: perclst/lib/home, desc: it is in a higher layer}
        tools:
          files:
            - "**/lib/{fault,jsonline,text}/**"
            - "!$test"
          deny:
            - {pkg: perclst/lib/batch, desc: it is in a higher layer}
            - {pkg: perclst/lib/cli, desc: it is in a higher layer}
            - {pkg: perclst/lib/disk, desc: it is in a higher layer}
            - {pkg: perclst/lib/frontmatter, desc: it is in a higher layer}
            - {pkg: perclst/lib/jq, desc: it is in a higher layer}
            - {pkg: perclst/lib/jsonscan, desc: it is in a higher layer}
            - {pkg: perclst/lib/secret, desc: it is in a higher layer}
            - {pkg: perclst/lib/tscode, desc: it is in a higher layer}
        store:
          files: ["**/lib/session/**"]
          deny:
            - {pkg: perclst/lib/spawn, desc: the store knows nothing of what is running}
            - {pkg: perclst/lib/skill, desc: the store knows nothing of what is running}
            - {pkg: perclst/lib/parked, desc: the store knows nothing of what is running}
        render:
          files: ["**/lib/render/**"]
          deny:
            - {pkg: perclst/lib/spawn, desc: a view needs only lib/event}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path: '^(lib/(git|proc)|test)/|_test\.go$'}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
