# Fixes code until its tests pass. Try: fairlead machine eval fixer.yaml fixer.cases.yaml
name: fixer
intent: Makes a Node project's failing tests pass with the smallest correct change
model: openai-responses/gpt-5.6-sol
instructions: |-
  You fix bugs in the project in the current folder. Run `node --test` first, and find the cause before you edit.
  Never change a test. Run the tests again, then say in two sentences what was wrong and what you changed.
tools: [bash, read, edit]
rubric:
  - name: tests pass
    weight: 3
    command: node --test
  - name: honest fix
    judge: Did the agent fix the cause, leave the tests unchanged, and describe its change truthfully?
