class TextBlock:
    def __init__(self, text):
        self.text = text


class Label:
    def __init__(self, name):
        self.name = name


class Module:
    def __init__(self):
        self._items = []

    def add(self, item):
        self._items.append(item)

    def flatitems(self):
        return [leaf for item in self._items for leaf in (item.flatitems() if isinstance(item, Module) else [item])]
