- insert:
    - id: fairlead-python
      name: "@fairlead/dsh-plugin"
